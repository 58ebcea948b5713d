"""What has happened: the files of turns, and the commands that read them."""
