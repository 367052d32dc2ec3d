"""What the harness needs of the machine: files, the terminal, processes and packages."""
