"""What is wrong with the site, and how the admins hear of it. Start at `problems.find_problems`."""
