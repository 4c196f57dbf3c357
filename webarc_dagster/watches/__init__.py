"""What follows from a watch's versions: model answers, notes, facts and reminders."""
