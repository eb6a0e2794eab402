FROM debian:12-slim
COPY . /root/kit
RUN bash /root/kit/setup.sh
WORKDIR /private/course
ENTRYPOINT ["bash", "/root/kit/entry.sh"]
