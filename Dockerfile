# callfuzz with all that it needs to run. This file has not been tried.
#
#   docker build -t callfuzz .
#   docker run --rm -v "$PWD:/work" callfuzz fuzz -o out -H foo.h -l ./libfoo.so -V 60
FROM debian:13 AS builder
WORKDIR /source
COPY . .
RUN scripts/packages.sh install build run deb && make -j"$(nproc)" deb BUILD=/build

FROM debian:13
COPY --from=builder /build/callfuzz_*.deb /tmp/
RUN apt-get update && apt-get install -y /tmp/callfuzz_*.deb && rm -r /tmp/*.deb /var/lib/apt/lists/*
WORKDIR /work
ENTRYPOINT ["callfuzz"]
