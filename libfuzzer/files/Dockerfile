# For OSS-Fuzz, this folder is projects/NAME, and the source is cloned from project.yaml's main_repo.
# For ClusterFuzzLite it is .clusterfuzzlite, and the source is the repository around it.
FROM gcr.io/oss-fuzz-base/base-builder:ubuntu-24-04
RUN apt-get update && apt-get install -y libjansson-dev libxxhash-dev \
    autoconf automake libtool pkg-config meson ninja-build
COPY . $SRC/context
RUN cd $SRC && if [ -d context/.clusterfuzzlite ]; then \
        mv context library && cp -r library/.clusterfuzzlite callfuzz-bundle; \
    else \
        mv context callfuzz-bundle && \
        git clone --depth 1 --recursive "$(sed -n 's/^main_repo: "\(.*\)"$/\1/p' callfuzz-bundle/project.yaml)" library; \
    fi && cp callfuzz-bundle/project.sh build.sh
WORKDIR $SRC/library
