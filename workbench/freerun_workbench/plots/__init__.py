"""Chart descriptions on the screen."""
