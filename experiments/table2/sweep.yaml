# Every method runs on every data set. {name} stands for the data set's value.
all: trainer.precision=bf16-mixed trainer.progress=false logger=none

# `passes` is the convolutional model's epochs without labels plus those with them.
data:
  MNIST: {name: mnist, seeds: [0, 1, 2], passes: 4}
  Fashion-MNIST: {name: fashion_mnist, seeds: [0, 1, 2], passes: 6}
  CIFAR-10: {name: cifar10, seeds: [0, 1], passes: 4}

methods:
  Dual model: experiment=dual_{name}
  AE: experiment=dual_{name} model=ae
  Two Euclidean branches: experiment=dual_{name} model.branches=[euclidean,euclidean]
  Raw pixels: experiment=probes dataset={name} model=raw
  PCA: experiment=probes dataset={name} model=pca
  Convolutional dual model: experiment=conv_{name}
  Plain convolutional network: >-
    experiment=conv_{name} model.branches=[euclidean,euclidean]
    model.epochs=0 model.finetune.epochs={passes}
