#!/bin/bash
# Runs a command beside a throwaway one-node Slurm. Its network has only loopback, and its daemons end with it.
#
# usage, as root: try-locally.sh sbatch --wait fleet.sbatch DIR
# It needs Debian's slurmctld, slurmd, slurm-client, munge and iproute2. It is tested with Slurm 22.05.8.
#
# From a checkout, with hipgauge on the PATH, the first job here exits 0, and the second reports two slower benchmarks:
#   job="examples/slurm/try-locally.sh sbatch --wait examples/slurm/fleet.sbatch"
#   options="--bench build/sim/hipgauge-bench --suite quick --filter event|launch/enq --processes 3"
#   $job runs/before $options
#   BEFORE=runs/before HIPGAUGE_SIM_DELAY=hipEventRecord:5000 $job runs/after $options
#   cat slurm-1.out
set -euo pipefail

if [ $$ != 1 ]; then
    exec unshare --net --uts --pid --fork --kill-child --mount-proc "$0" "$@"
fi
hostname localhost
ip link set lo up
ip address add 127.0.0.2/8 dev lo # Slurm's look-ups fail while 127.0.0.1 is the only address

state=$(mktemp -d)
trap 'rm -rf "$state"' EXIT
chmod 755 "$state"
export SLURM_CONF=$state/slurm.conf
cat >"$SLURM_CONF" <<EOF
ClusterName=local
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthInfo=socket=$state/munge.socket
StateSaveLocation=$state
SlurmdSpoolDir=$state/spool
SlurmctldPidFile=$state/slurmctld.pid
SlurmdPidFile=$state/slurmd.pid
SlurmctldLogFile=$state/slurmctld.log
SlurmdLogFile=$state/slurmd.log
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
SlurmdParameters=config_overrides
NodeName=localhost NodeAddr=127.0.0.1 CPUs=$(nproc)
PartitionName=all Nodes=ALL Default=YES
EOF

mungekey --create --keyfile "$state/munge.key"
munged --key-file "$state/munge.key" --socket "$state/munge.socket" --pid-file "$state/munged.pid" \
    --log-file "$state/munged.log" --seed-file "$state/munged.seed"
slurmctld
slurmd

for _ in {1..30}; do
    if [ "$(sinfo --noheader --format=%t)" = idle ]; then
        "$@"
        exit
    fi
    sleep 1
done
echo "error: the node did not come up" >&2
tail "$state"/slurm*.log >&2
exit 2
