"""Lists sound devices through PortAudio, as PyAudio does when it starts."""

import ctypes

portaudio = ctypes.CDLL("libportaudio.so.2")
portaudio.Pa_Initialize()
print("devices:", portaudio.Pa_GetDeviceCount())
