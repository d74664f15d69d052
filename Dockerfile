# hdbscan has no wheel for Arm, so the build stage has a compiler. Only the environment leaves it.
FROM python:3.14-slim AS build
RUN apt-get update && apt-get install -y --no-install-recommends build-essential
COPY . /source
RUN python -m venv /opt/coterie && /opt/coterie/bin/pip install --no-cache-dir "/source[duckdb,h5ad,sql,stats]"

FROM python:3.14-slim
# pynndescent's parallel loops need OpenMP to be safe in a threaded server.
RUN apt-get update && apt-get install -y --no-install-recommends libgomp1 && rm -r /var/lib/apt/lists/* \
    && useradd --create-home coterie && install -d -o coterie /data
COPY --from=build /opt/coterie /opt/coterie
USER coterie
WORKDIR /home/coterie
ENV PATH=/opt/coterie/bin:$PATH NUMBA_CACHE_DIR=/home/coterie/.cache/numba
ENV COTERIE_DATA_DIR=/data/projects HF_HOME=/data/models

# Compile the kernels now, so that the first visitor does not wait for them.
RUN python -m coterie.api.warm_up

VOLUME /data
# Inside the container it must listen on every interface. Publish the port on loopback:
#   docker run -p 127.0.0.1:8501:8501 -v coterie:/data coterie
ENV STREAMLIT_SERVER_ADDRESS=0.0.0.0 STREAMLIT_SERVER_HEADLESS=true
EXPOSE 8501
HEALTHCHECK CMD ["python", "-c", "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8501/_stcore/health')"]
CMD ["coterie", "--port", "8501"]
