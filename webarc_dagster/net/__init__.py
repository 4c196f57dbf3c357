"""Fetches from the web, within the address guard, robots.txt and each host's rate limit."""
