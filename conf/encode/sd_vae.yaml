# Images as latents of the Stable Diffusion VAE; ready latents pass unchanged.
defaults:
  - /schema@_here_: energymap.data.sd_vae.SDVAE
