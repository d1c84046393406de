"""Ways to run the real modules and playbooks against simulated nodes."""
