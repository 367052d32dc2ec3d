"""Real Slurm on the hosts: the laptop is the login node, and all three share one home."""

import re
import secrets
import shlex

from tests.cluster.hosts import HOME, start_hosts
from tests.support import wait_for

NODES = ("head", "worker")

# The hosts share this machine's cgroups and cores, so Slurm must not touch those.
CONFIGURATION = f"""
ClusterName=test
SlurmctldHost=laptop
SlurmUser=root
StateSaveLocation=/run/slurm
SlurmdSpoolDir=/run/slurm
SlurmctldLogFile={HOME}/slurmctld.log
SlurmdLogFile={HOME}/slurmd-%n.log
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
ReturnToService=2
DefMemPerCPU=2000
NodeName={",".join(NODES)} CPUs=4 RealMemory=16000
PartitionName=all Nodes=ALL Default=YES
"""
MUNGE = "mkdir /run/munge /run/slurm && munged --force --key-file ~/munge.key --log-file /run/munge/log --seed-file /run/munge/seed"


class Slurm:
    def __init__(self, folder, stack):
        self.hosts = start_hosts(folder, stack, shared_home=True)
        self.login = self.hosts["laptop"]
        self.home = self.login.home
        (self.home / "slurm.conf").write_text(CONFIGURATION)
        (self.home / "munge.key").write_bytes(secrets.token_bytes(128))
        (self.home / "munge.key").chmod(0o600)
        with (self.home / ".bashrc").open("a") as settings:
            settings.write(f"export SLURM_CONF={HOME}/slurm.conf\n")
        self.login.run(f"({MUNGE} && slurmctld) > /run/started 2>&1")
        for name in NODES:
            self.hosts[name].run(f"({MUNGE} && slurmd) > /run/started 2>&1")
        self.login.run(
            "python -m pip install -q --no-deps --ignore-installed ./project && rm -r project"
        )
        wait_for(lambda: self.login.run("sinfo -h -o '%D %t'").split() == ["2", "idle"])

    def submit(self, folder, options, *command, script="routelab.sbatch"):
        """Returns the job's number."""
        sbatch = f"sbatch --parsable {options} {script} {shlex.join(command)}"
        return int(self.login.run(f"cd {shlex.quote(folder)} && {sbatch}"))

    def finish(self, job):
        """Returns its exit code, or those of its array."""
        wait_for(lambda: not self.login.run(f"sleep 0.5; squeue -h -j {job}"), 240)
        return re.findall(r"\bExitCode=(\S+)", self.login.run(f"scontrol show job {job}"))

    def traces(self):
        """The temporary files, and the processes of Ray and routelab, on the nodes."""
        listing = "find /tmp /dev/shm -mindepth 1 -maxdepth 1; ps -eo stat,args | grep -v '^Z' | grep -E '[r]ay|[r]outelab' | grep -v -e sshd -e http.server -e '[h]ostname '; true"
        return "".join(self.hosts[name].run(listing) for name in NODES)
