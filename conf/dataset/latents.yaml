# Ready VAE latents from an .npz file, in place of images; use it with encode=sd_vae.
defaults:
  - /schema@_here_: energymap.data.datasets.latents.Latents
