"""The claims of the papers that Parcella implements, tested on the public data."""
