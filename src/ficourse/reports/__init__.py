"""What people read: feedback, the class report, the marking page and the exports."""
