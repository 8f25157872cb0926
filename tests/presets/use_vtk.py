"""Provokes VTK's notices, and then a failure. With "classic", in the form of VTK 8."""

import sys

import vtkmodules.all as vtk

if sys.argv[1:] == ["classic"]:
    vtk.vtkLogger.SetStderrVerbosity(vtk.vtkLogger.VERBOSITY_OFF)
    vtk.vtkOutputWindow.GetInstance().SetDisplayModeToAlwaysStdErr()

renderer = vtk.vtkRenderer()
renderer.GetActiveCamera().SetViewUp(0, 0, 1)
renderer.ResetCamera(0, 1, 0, 1, 0, 1)
window = vtk.vtkRenderWindow()
window.SetOffScreenRendering(True)
window.Render()

if hasattr(vtk.vtkThreshold, "ThresholdByLower"):
    vtk.vtkThreshold().ThresholdByLower(1)

points = vtk.vtkPoints()
points.InsertNextPoint(float("nan"), 0, 0)
for _ in range(3):
    vtk.vtkOBBTree.ComputeOBB(points, *([0.0] * 3 for _ in range(5)))

reader = vtk.vtkSTLReader()
reader.SetFileName("missing.stl")
reader.Update()
