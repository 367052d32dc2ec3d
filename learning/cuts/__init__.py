"""Which crossover cuts give good children? (Guichard and Cappart)"""
