"""Which edges do good solutions have? (Legrand et al.)"""
