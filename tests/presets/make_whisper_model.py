"""Writes silence.wav, and tiny.bin: a whisper model with no tensors, which loads as a test."""

import struct
import wave

MELS, BINS, VOCABULARY = 80, 201, 51864
# Context, width, heads and layers, for the encoder and for the decoder.
AUDIO, TEXT = (1500, 64, 2, 4), (448, 64, 2, 4)

with open("tiny.bin", "wb") as model:
    model.write(b"lmgg" + struct.pack("<11i", VOCABULARY, *AUDIO, *TEXT, MELS, 1))
    model.write(struct.pack("<2i", MELS, BINS) + bytes(4 * MELS * BINS))
    model.write(struct.pack("<2i", 1, 1) + b" ")

with wave.open("silence.wav", "wb") as sound:
    sound.setparams((1, 2, 16000, 0, "NONE", ""))
    sound.writeframes(bytes(2 * 32000))
