# Lets "images" in any overlay also set the image that the operator gives its pods.
images:
- kind: Deployment
  path: spec/template/spec/containers[]/env[]/value
