# Farahat and Ahmadi, Geometric Autoencoder with Manifold Learning (2024), Table 3.
title: "Table 3: macro AUC on MNIST, Fashion-MNIST and CIFAR-10, in percent"
sweep: table2
score: auc
target: Dual model

values:
  MNIST: {AE: 98.22, HSAE: 98.95, RAE: 98.21, DMRAE: 98.98, Dual model: 99.43}
  Fashion-MNIST: {AE: 99.42, HSAE: 99.65, RAE: 99.63, DMRAE: 99.70, Dual model: 99.50}
  CIFAR-10: {AE: 78.92, HSAE: 83.76, RAE: 84.67, DMRAE: 84.63, Dual model: 87.45}

notes:
  - The runs and the protocol are those of Table 2. The AUC is the mean over classes, each against
    the rest. The probe was chosen by accuracy, and a kNN probe's few votes give it a low AUC.
  - The published MNIST entries for AE and HSAE repeat Table 2's accuracies.
  - Quoted methods belong to other papers and were not run.
