"""The checks of splitting a method inside a running tool."""
