"""The playground: live state, a small server, and static files that only paint."""
