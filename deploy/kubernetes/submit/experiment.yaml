extends: go2_walk_cluster
name: go2_walk_cluster
seed: 1
