"""The methods that the benchmarks compare with, each at its library's defaults but for k."""

import numpy as np
from joblib import Memory


def peer(name, width=2, seed=None, k=None):
    """Without a seed, UMAP uses every core."""
    neighbours = {"n_neighbors": k} if k else {}
    if name == "PCA":
        from sklearn.decomposition import PCA

        return PCA(width, random_state=seed)
    if name == "Isomap":
        from sklearn.manifold import Isomap

        return Isomap(n_components=width, n_neighbors=k or 10)
    if name == "UMAP":
        from umap import UMAP

        return UMAP(n_components=width, random_state=seed, **neighbours)
    if name == "t-SNE":
        from openTSNE.sklearn import TSNE

        return TSNE(width, random_state=seed)
    if name == "PHATE":
        from phate import PHATE

        return PHATE(width, random_state=seed, verbose=0)
    from pacmap import PaCMAP

    return PaCMAP(width, random_state=seed)


@Memory("outputs/bench", verbose=0).cache
def peer_map(name, rows, width, seed, k=None, averaged=0):
    """With `averaged`, each row is first replaced by the mean of so many nearest rows."""
    if averaged:
        from sklearn.neighbors import NearestNeighbors

        rows = rows[NearestNeighbors().fit(rows).kneighbors(rows, averaged + 1)[1]].mean(axis=1)
    return np.asarray(peer(name, width, seed, k).fit_transform(rows))
