"""What every layer needs: errors, strict settings, and reading files as people save them."""
