"""Who and what is where: the declared scene, layouts, geometry and cameras."""
