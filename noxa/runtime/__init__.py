"""The processes: how the client, the crawler and the workers start, talk and end."""
