"""The front door: sign-in, the query pipeline, audit, HTTP and the command line."""
