# Images as latents of the Stable Diffusion VAE; ready latents pass unchanged.
defaults:
  - /schema@_here_: energymap.data.codecs.sd_vae.SDVAE
