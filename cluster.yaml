# routelab on machines that you reach by SSH. Fill in the addresses and the user, then from this
# folder:   ray up cluster.yaml && ray submit cluster.yaml submit.py -- run experiments/example.toml
# docs/cluster.md has the rest. Nodes need rsync, and all the same Python (3.11, say) with venv.
cluster_name: routelab
auth_mode: token

provider:
  type: local
  head_ip: HEAD_ADDRESS
  worker_ips: [WORKER_ADDRESS]

auth:
  ssh_user: SSH_USER
  # Ray copies this key to the head, so make one for the cluster alone.
  ssh_private_key: ~/.ssh/routelab

# Ray reads every file under these paths each few seconds, whatever rsync_exclude says. So they are
# listed one by one, to keep .venv and the results out. Your own files go into experiments/.
file_mounts:
  ~/routelab/experiments: experiments
  ~/routelab/benchmarks: benchmarks
  ~/routelab/harness: harness
  ~/routelab/learning: learning
  ~/routelab/solvers: solvers
  ~/routelab/src: src
  ~/routelab/pyproject.toml: pyproject.toml
  ~/routelab/constraints.txt: constraints.txt
  ~/routelab/README.md: README.md
  ~/routelab/node.sh: node.sh
rsync_exclude: ["**/.git", "**/.venv", "**/__pycache__"]
# Without this, `ray up --no-restart` updates the head alone.
file_mounts_sync_continuously: true

setup_commands:
  - test -x ~/routelab-env/bin/python || python3 -m venv ~/routelab-env
  # Editable, so that the next `ray up` brings edited code into use. For peers: ~/routelab[peers]
  - ~/routelab-env/bin/python -m pip install -q -c ~/routelab/constraints.txt -e ~/routelab
  - grep -q routelab/node.sh ~/.bashrc || echo '. ~/routelab/node.sh' >> ~/.bashrc

# Ray repeats a worker's start commands after every sync, even one for a solver's log file. This
# file says when the head started, so that a worker only restarts when the head has.
cluster_synced_files: [~/routelab/head-started]

head_start_ray_commands:
  - . ~/routelab/node.sh && ray stop
  - date > ~/routelab/head-started
  - . ~/routelab/node.sh && ray start --head --port=6379 --autoscaling-config=~/ray_bootstrap_config.yaml
worker_start_ray_commands:
  - >-
    . ~/routelab/node.sh;
    pgrep -x raylet && cmp -s ~/routelab/head-started ~/routelab/head-joined ||
    { ray stop && ray start --address=$RAY_HEAD_IP:6379 && cp ~/routelab/head-started ~/routelab/head-joined; }
