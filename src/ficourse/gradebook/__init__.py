"""What is stored: results, people, marks and lateness."""
