// The steps that turn a scan's triangles into a small closed surface. CoACD can close a surface
// itself, but only by wrapping it in voxels, which thickens it and leaves an open solid hollow.
#pragma once

#include <vector>

#include "sim/scan/scan_file.h"

namespace landfall::sim::scan {

struct IndexedMesh {
  std::vector<Point> vertices;
  // Three for each face.
  std::vector<unsigned> indices;
};

// Joins the corners that coincide, and drops the faces that then have no area.
IndexedMesh Weld(const Surface& surface);

// Drops the specks that float around a scan, and returns their number.
int DropSpecks(IndexedMesh& mesh);

// Closes small holes, and the underside on which the object stood while it was scanned. Returns the
// number of holes closed.
int CloseHoles(float tolerance, IndexedMesh& mesh);

// Averages away noise where the mesh is fine, and returns an estimate of its standard deviation. No
// vertex moves by more than `tolerance` or the noise, and those of long edges stay, so a model from
// CAD keeps its corners.
float Smooth(float tolerance, IndexedMesh& mesh);

// Removes faces as long as the surface moves by at most `error`, and further if too many remain.
void Simplify(float error, IndexedMesh& mesh);

// Makes a closed wall of a surface that is still open, and returns whether it was.
bool Thicken(float thickness, IndexedMesh& mesh);

// Returns whether each edge has one face on either side. If so, it turns the faces outwards.
bool OrientIfClosed(IndexedMesh& mesh);

}  // namespace landfall::sim::scan
