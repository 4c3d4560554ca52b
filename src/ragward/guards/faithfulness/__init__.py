"""The faithfulness gate: is each claim of an answer supported by the passages?"""
