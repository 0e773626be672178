#!/bin/sh
# usage: layers.sh CHECK-LAYERS
# Each edge that runs backwards is refused, in a tree with that one file.
set -eu
tree=$(mktemp -d)
trap 'rm -rf "$tree"' EXIT

# FILE TEXT STATUS
expect() {
  rm -rf "$tree/src"
  mkdir -p "$tree/src/${1%/*}"
  echo "$2" >"$tree/src/$1"
  status=0
  "$check" "$tree/src" || status=$?
  [ $status = "$3" ] || { echo "$1 with $2 gave status $status" && exit 1; }
}

check=$1
expect flow/run/a.cpp '#include "flow/plan/planner.hpp"' 0
expect pipeline/a.cpp '#include "flow/api/internal.hpp"' 0
expect flow/record/a.cpp '#include "flow/run/executor.hpp"' 1
expect flow/graph/a.cpp '#include "flow/run/lanes.hpp"' 1
expect flow/plan/a.cpp 'progress.note_complete(place, {});' 1
expect flow/graph/a.cpp 'device.graphs().launch(executable, stream);' 1
expect flow/graph/a.cpp 'device.backend().wait(stream, event);' 1
expect flow/plan/a.cpp 'detail::issue(backend, stream, op);' 1
expect flow/graph/a.cpp '#include "../plan/planner.hpp"' 0
expect flow/graph/a.cpp '#include "../run/lanes.hpp"' 1
expect device/a.cpp '#include <flow/step.hpp>' 1
expect transfer/a.cpp '#include <braid/flow.hpp>' 1
expect flow/run/a.cpp '// for a pipeline' 1
expect pipeline/a.cpp '#include "flow/record/recorder.hpp"' 1
expect device/a.cpp '#include "tool/text/json.hpp"' 1
expect memory/a.cpp '#include <cuda_runtime.h>' 1
expect tool/explain/a.cpp '#include "tool/report/table.hpp"' 1
expect utils/a.cpp '' 1
