"""What a fit leaves: formulas with their errors, and the file that holds them."""
