# A small neural network, stopped early.
kind: mlp
width: 128
layers: 2
bins: 8
learning_rate: 0.005
weight_decay: 0.1
dropout: 0.1
epochs: 200
optimizer: adam
networks: auto
class_weight: null
loss: auto
power: null
