"""What makes or changes vectors before they are clustered."""
