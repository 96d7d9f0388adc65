# Every method runs on every data set. {name} stands for the data set's value.
all: trainer.precision=bf16-mixed trainer.progress=false logger=none

# `passes` is the convolutional model's epochs without labels plus those with them. `short` and
# `decay` are the epochs and weight decay of fine-tuning on unaltered images, which overfits sooner.
data:
  MNIST: {name: mnist, seeds: [0, 1, 2], passes: 6, short: 20, decay: 0.15}
  Fashion-MNIST: {name: fashion_mnist, seeds: [0, 1, 2], passes: 8, short: 30, decay: 0.1}
  CIFAR-10: {name: cifar10, seeds: [0, 1], passes: 7, short: 10, decay: 0.3}

methods:
  Dual model: experiment=dual_{name}
  Dual model, no augmentation: >-
    experiment=dual_{name} model.finetune.epochs={short} model.finetune.weight_decay={decay}
    model.finetune.shift=0 model.finetune.flip=false model.finetune.erase=0
    model.finetune.brightness=0
  AE: experiment=dual_{name} model=ae
  Two Euclidean branches: experiment=dual_{name} model.branches=[euclidean,euclidean]
  Nearly flat ball: experiment=dual_{name} model.curvature=0.000001
  Raw pixels: experiment=probes dataset={name} model=raw
  PCA: experiment=probes dataset={name} model=pca
  Convolutional dual model: experiment=conv_{name}
  Plain convolutional network: >-
    experiment=conv_{name} model.branches=[euclidean,euclidean]
    model.epochs=0 model.finetune.epochs={passes}
