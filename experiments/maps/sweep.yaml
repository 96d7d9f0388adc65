# `make maps` runs every method on every data set. {name} stands for the data set's value.
all: "{rows} embed.n_components=2 trainer=cpu trainer.progress=false logger=none"

# Only training rows, of which the autoencoder would otherwise hold some out.
data:
  usps: {rows: dataset=usps dataset.split=train dataset.subset=1500, seeds: [0, 1]}
  mnist: {rows: dataset=mnist dataset.split=train dataset.subset=1500, seeds: [0, 1]}
  fashion_mnist: {rows: dataset=fashion_mnist dataset.split=train dataset.subset=1500, seeds: [0, 1]}
  cifar10: {rows: dataset=cifar10 dataset.split=train dataset.subset=1500, seeds: [0, 1]}
  yaleb: {rows: dataset=yaleb dataset.split=train, seeds: [0, 1]}
  dsprites: {rows: dataset=dsprites, seeds: [0, 1]}

# Refinement draws the report's paths, and does not change these maps.
methods:
  default: refine=none
  learned: model=eqm_mlp refine=none
  dual: model=dual_ae
  pca: model=pca
  isomap: model=isomap
  tsne: model=tsne
  umap: model=umap
  phate: model=phate
  pacmap: model=pacmap

notes:
  - Each seed draws 1,500 training images anew. Yale B has its 1,216 training images, and dSprites
    its 1,536 upright ellipses.
  - knn is energymap's default, eqm_mlp a learned energy, and dual_ae the dual autoencoder with one
    column in each branch. Every method has its default settings, and none sees a label.
  - The autoencoder reads the pixels, and the others their first 50 principal components. All are
    scored against the pixels.
  - The stored USPS row used a training file rebuilt from the unblurred digits, which fails the
    official checksum.
