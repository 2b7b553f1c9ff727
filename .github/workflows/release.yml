name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

concurrency: release

jobs:
  skills:
    runs-on: ubuntu-latest
    environment: release
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: ./.github
        with:
          repository: ${{ vars.SKILLS_REPOSITORY }}
          deploy-key: ${{ secrets.SKILLS_DEPLOY_KEY }}
