"""The facts from `analysis`, for people. Nothing here does calculus."""
