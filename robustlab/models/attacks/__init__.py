"""The worst change to a photo that can be found, with no value moved by more than a budget."""
