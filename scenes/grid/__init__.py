"""The rules that only a grid of pads needs: its lights, its presses and peek."""
