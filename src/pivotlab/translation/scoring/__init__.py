"""Translation quality: BLEU, chrF++, spBLEU, COMET and the off-target rate."""
