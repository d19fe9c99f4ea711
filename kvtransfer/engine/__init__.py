"""The arithmetic under a language model: linear layers at each precision, and the decoder built from them."""
