"""What a plan runs on: slots for the caller's arrays, and traces of kernel calls to replay."""
