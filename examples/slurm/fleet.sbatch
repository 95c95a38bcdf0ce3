#!/bin/bash
# Measures every GPU of every node, one node per task, then names the odd ones.
#
# usage: sbatch --nodes=N --gpus-per-node=M fleet.sbatch DIR [option of `hipgauge run`]...
#   DIR is new, and on a file system that all nodes share. hipgauge must be on the nodes' PATH.
# With BEFORE set to the DIR of an earlier job, it judges the upgrade since then instead.
#
#SBATCH --job-name=hipgauge-fleet
#SBATCH --ntasks-per-node=1
#SBATCH --exclusive
#SBATCH --no-kill
#SBATCH --time=01:00:00
set -uo pipefail

[ $# -ge 1 ] || { echo "usage: sbatch $0 DIR [option of hipgauge run]..." >&2; exit 2; }
folder=$1
shift

# A node that dies leaves its folder empty, so the report lists it.
mkdir -p "$(dirname "$folder")" && mkdir "$folder" || exit 2
for node in $(scontrol show hostnames "$SLURM_JOB_NODELIST"); do
    mkdir "$folder/$node"
done

# One sick node must not end the others' tasks.
# shellcheck disable=SC2016 # each task expands its own node's name
srun --label --no-kill --kill-on-bad-exit=0 --wait=0 \
    bash -c 'hipgauge run --all-devices --gzip -o "$0/$SLURMD_NODENAME" "$@"' "$folder" "$@"
measured=$?

if [ -n "${BEFORE:-}" ]; then
    hipgauge fleet --before "$BEFORE" --after "$folder"
else
    hipgauge fleet "$folder"
fi
verdict=$?
exit $((verdict ? verdict : measured ? 3 : 0))
