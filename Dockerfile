FROM python:3.11-slim AS build

RUN apt-get update && apt-get install --yes --no-install-recommends gcc libc6-dev

# For Parquet, PDF files, category names and a teacher. A smaller image: --build-arg EXTRAS=
ARG EXTRAS="parquet,pdf,semantic,teacher"
COPY . /source
# The environment that pip builds in takes the first of these in older pips, and the second in newer.
ENV PIP_CONSTRAINT=/source/constraints.txt \
    PIP_BUILD_CONSTRAINT=/source/constraints.txt
RUN python -m venv /opt/classificoogle \
    && /opt/classificoogle/bin/pip install --no-cache-dir "/source${EXTRAS:+[$EXTRAS]}"
# Installing succeeds even if compiling fails.
RUN /opt/classificoogle/bin/classificoogle --version | grep -x compiled


FROM python:3.11-slim

# The extra `render` needs a browser.
ARG EXTRAS
RUN case ",$EXTRAS," in *,render,*) apt-get update \
    && apt-get install --yes --no-install-recommends chromium \
    && rm -rf /var/lib/apt/lists/* ;; esac

# Docker gives a new volume the owner of the folder that it is mounted on.
RUN useradd --uid 10001 --user-group --create-home --home-dir /var/lib/classificoogle classificoogle
COPY --from=build /opt/classificoogle /opt/classificoogle

ENV PATH=/opt/classificoogle/bin:$PATH \
    PYTHONUNBUFFERED=1 \
    CLASSIFICOOGLE_HOME=/var/lib/classificoogle
# By number, so that Kubernetes can check runAsNonRoot.
USER 10001:10001
WORKDIR /var/lib/classificoogle

# With no CLASSIFICOOGLE_TOKEN, the service makes one in $CLASSIFICOOGLE_HOME/token. Only requests
# that have it may use a host name other than localhost.
EXPOSE 8000
ENTRYPOINT ["classificoogle"]
CMD ["serve", "--host", "0.0.0.0", "--port", "8000"]
