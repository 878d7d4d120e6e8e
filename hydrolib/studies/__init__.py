"""The experiments that test the two papers. The chapters and the Findings page both call them."""
